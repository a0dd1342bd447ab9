- id: backcheck
  name: backcheck
  description: Check the repository's tables, and the references between them.
  entry: backcheck check
  language: python
  # An edit to one table can break another, and pre-commit does not tell of a deleted file.
  pass_filenames: false
  always_run: true
