site_name: bandit-envs
strict: true
use_directory_urls: false  # so that the site opens from a folder
hooks: [scripts/manual_pages.py]
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}

theme: {name: readthedocs, navigation_depth: 3}
extra_css: [manual.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            heading_level: 2
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Tutorials:
      - Train: tutorial-train.md
      - Compare: tutorial-compare.md
      - Teach: tutorial-teach.md
  - Problems: [environments.md, views.md]
  - Agents: [agents.md, condorcet-bayes.md, race.md, learned.md]
  - Comparing: [comparing.md, players.md, figures.md, scoring.md, leaderboard.md]
  - Learning: [training.md, other-stacks.md]
  - Real data: [experiments.md, ranking.md]
  - teaching.md
  - Extending: [extending.md, compiled-code.md, architecture.md]
  - Evidence: [reproduction.md, speed.md, papers.md]
  - Reference: [reference/problems.md, reference/agents.md, reference/library.md]
