"""What the columns of users' files mean: game results, preference matrices and arms' means."""
