"""What every problem shares: kernels, random numbers, and the three environment drivers."""
