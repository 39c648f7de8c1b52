library_sources += files(
  'breakpoint.c',
  'encode.c',
  'generic_terms.c',
  'groups.c',
  'list.c',
  'modifiers.c',
  'resolve.c',
  'suggest.c',
  'syntax.c',
  'typed_terms.c',
)
