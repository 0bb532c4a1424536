from bandit_agents.cli import main

main()
