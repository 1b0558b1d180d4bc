"""Markov chains and their solvers. They share no code with the simulation, so each checks the other."""
