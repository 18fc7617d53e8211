# The site's navigation. A page that is missing from it fails the build.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/install
      - file: docs/tutorials/few-labels
      - file: docs/tutorials/theory
      - file: docs/tutorials/pretraining
  - caption: Your embeddings
    entries:
      - file: docs/spectrum
      - file: docs/ranking
      - file: docs/curves
      - file: docs/few-labels
      - file: docs/suggest
      - file: docs/classifier
      - file: docs/forecast
      - file: docs/files
      - file: docs/outputs
  - caption: Theory
    entries:
      - file: docs/claims
      - file: docs/conjectures
      - file: docs/simulations
  - caption: Experiments
    entries:
      - file: docs/findings
      - file: docs/experiments
      - file: docs/pretraining
      - file: docs/training-loop
      - file: docs/embedding
      - file: docs/regions
  - caption: Reference
    entries:
      - glob: docs/reference/*
      - file: docs/limits
      - file: docs/benchmarks
  - caption: Project
    entries:
      - file: docs/architecture
      - file: CHANGELOG
      - file: src/eigendecay/data/README
