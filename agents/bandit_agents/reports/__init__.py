"""Tables and plots, made from results alone."""
