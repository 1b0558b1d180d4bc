format: jb-book
root: book/introduction
parts:
  - caption: Tools
    chapters:
      - file: book/tools/drift-analysis
  - caption: Results
    chapters:
      - file: book/results/scoreboard
      - file: book/results/errata
