"""Search heuristics. Each gives a compiled step and, written apart from it, the law of one step."""
