# At least as many networks and epochs as in Zou's Figures 4.5 to 4.9: driftlab rerun fly-learning -f THIS_FILE
# Add -p mnist=mnist.npz for all the digits, which takes hours.
networks: 1000
compared: 250
digit_networks: 20
epochs: 30
