project(
  'pmukit',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

prefix = get_option('prefix')
helper_dir = prefix / get_option('libexecdir') / 'pmukit'
catalog_dir = prefix / get_option('datadir') / 'pmukit'

project_args = [
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DPK_VERSION="@0@"'.format(meson.project_version()),
  '-DPK_VENDOR_CATALOG="@0@"'.format(catalog_dir / 'pmukit-vendor.cat'),
  '-DPK_ADDED_CATALOGS="@0@"'.format(catalog_dir / 'added'),
  '-fvisibility=hidden',
]
add_project_arguments(project_args, language: 'c')
add_project_arguments(project_args, language: 'c', native: true)

public_include = include_directories('include')
private_include = include_directories('include', 'src')

subdir('src/base')
subdir('src/catalog')

libpmukit = static_library(
  'pmukit',
  base_sources,
  catalog_reader_sources,
  include_directories: private_include,
)
pmukit_dep = declare_dependency(link_with: libpmukit, include_directories: public_include)

subdir('cli')
