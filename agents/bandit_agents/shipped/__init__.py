"""The agent `learned`: small trained networks that play any number of arms."""
