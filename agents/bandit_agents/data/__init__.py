"""Reading what users type and save: options, game results, preference matrices, arm means."""
