site_name: corrdim-jax
site_description: The correlation dimension of sequences under the Fisher-Rao distance, in JAX
use_directory_urls: false  # The built pages then open straight from the disk.

nav:
  - index.md
  - Measuring:
      - reading.md
      - settings.md
      - usage.md
      - inputs.md
      - models.md
      - comparing.md
      - estimators.md
      - clusters.md
      - corrdim.md
  - Synthetic sequences:
      - Processes: processes.md
      - Grammars: grammars.md
  - Background:
      - method.md
      - reproduction.md
      - performance.md
      - formats.md
  - API reference:
      - api/measuring.md
      - api/plots.md
      - api/processes.md
      - api/grammar.md

validation:
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
            filters: ["!^_"]
