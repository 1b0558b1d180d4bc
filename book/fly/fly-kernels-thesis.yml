# As many networks as in Zou's Figures 4.2 to 4.4: driftlab rerun fly-kernels -f THIS_FILE
networks: 1000
compared: 1000
