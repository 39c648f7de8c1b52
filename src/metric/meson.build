library_sources += files(
  'compile.c',
  'definitions.c',
  'evaluate.c',
  'expr.c',
  'formula.c',
  'identity.c',
  'inputs.c',
  'literals.c',
  'match.c',
  'operators.c',
  'select.c',
  'tree.c',
)
