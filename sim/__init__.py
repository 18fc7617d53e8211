"""What really happens: simulations to hold the theory against."""
