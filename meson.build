project(
  'pmukit',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
pkgconfig = import('pkgconfig')

abi_version = '0'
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
  '-fno-semantic-interposition',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wold-style-definition',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
]
add_project_arguments(project_args, language: 'c')
add_project_arguments(project_args, language: 'c', native: true)

public_include = include_directories('include')
private_include = include_directories('include', 'src')

# ---- Sources. Each folder adds to these lists. ----

library_sources = []
import_sources = []
mem_sources = []
pmu_import_sources = []
pmu_mem_sources = []

subdir('src/base')

subdir('src/catalog')
library_sources += [base_sources, catalog_reader_sources]

subdir('src/machine')

subdir('src/event')

subdir('src/metric')

subdir('src/plan')

subdir('src/count')

subdir('src/mem')

subdir('src/import')

subdir('data')

# ---- Libraries ----

libraries = {
  'pmukit': {'sources': library_sources, 'needs': [], 'summary': 'CPU performance events by name'},
}

json_c = dependency('json-c', required: get_option('import'))
if json_c.found()
  libraries += {
    'pmukit-import': {
      'sources': [import_sources, catalog_writer_sources],
      'needs': [json_c, dependency('threads')],
      'summary': 'Compile vendors\' event files, and read saved counts',
    },
  }
endif

mem_needs = [
  dependency('libdw', required: get_option('mem')),
  dependency('libelf', required: get_option('mem')),
  dependency('libzstd', required: get_option('mem')),
  cc.find_library('iberty', required: get_option('mem')),
  dependency('threads'),
]
have_mem = mem_sources.length() > 0
foreach need : mem_needs
  have_mem = have_mem and need.found()
endforeach
if have_mem
  libraries += {
    'pmukit-mem': {'sources': mem_sources, 'needs': mem_needs, 'summary': 'Record and analyse memory accesses'},
  }
endif

# Programs link statically, which starts faster, so the archives are always built.
want_shared = get_option('default_library') != 'static'
version_script = meson.current_source_dir() / 'src/libpmukit.map'
static_deps = {}
archives = []
shared_libraries = []
core_archive = []
core_shared = []

foreach name, library : libraries
  archive = static_library(
    name,
    library['sources'],
    include_directories: private_include,
    dependencies: library['needs'],
    install: true,
  )
  static_deps += {
    name: declare_dependency(
      link_with: [archive, core_archive],
      include_directories: public_include,
      dependencies: library['needs'],
    ),
  }
  archives += archive
  exported = archive
  exported_dep = static_deps[name]

  if want_shared
    # libpmukit.so hides its pk_ helpers, so the other libraries take private copies from its archive.
    exported = shared_library(
      name,
      objects: archive.extract_all_objects(recursive: false),
      link_with: [core_shared, core_archive],
      dependencies: library['needs'],
      link_args: ['-Wl,--version-script=' + version_script, '-Wl,--exclude-libs,ALL'],
      link_depends: version_script,
      version: meson.project_version(),
      soversion: abi_version,
      install: true,
    )
    shared_libraries += exported
    exported_dep = declare_dependency(link_with: [exported, core_shared], include_directories: public_include)
  endif

  meson.override_dependency(name, exported_dep)
  pkgconfig.generate(
    exported,
    description: library['summary'],
    requires: name == 'pmukit' ? [] : 'pmukit',
    libraries_private: library['needs'],
  )
  if name == 'pmukit'
    core_archive = archive
    core_shared = want_shared ? exported : []
  endif
endforeach

pmukit_dep = static_deps['pmukit']
pmukit_import_dep = 'pmukit-import' in static_deps ? static_deps['pmukit-import'] : disabler()
pmukit_mem_dep = 'pmukit-mem' in static_deps ? static_deps['pmukit-mem'] : disabler()

install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

# ---- Programs. They and the vendor catalog are built side by side, which is how they find each other. ----

subdir('cli')

pmu = executable('pmu', pmu_sources, dependencies: [cli_dep, pmukit_dep], install: true)
meson.override_find_program('pmu', pmu)
programs = [pmu]

foreach name, helper : {'import': pmu_import_sources, 'mem': pmu_mem_sources}
  if 'pmukit-' + name in static_deps and helper.length() > 0
    programs += executable(
      'pmu-' + name,
      helper,
      dependencies: [cli_dep, static_deps['pmukit-' + name]],
      install: true,
      install_dir: helper_dir,
    )
  endif
endforeach

# ---- The vendor catalog ----

linux_source = get_option('linux_source')
if linux_source == ''
  linux_source = run_command('scripts/newest-linux', '/usr/src', check: true).stdout().strip()
endif

vendor_catalog = []
if linux_source == ''
  warning(
    'No Linux source in /usr/src, so there is no vendor catalog and only built-in and sysfs events have names.',
    'Install linux-source, or set -Dlinux_source to a kernel tree or tarball.',
  )
elif linux_source != 'none'
  linux_source = meson.global_source_root() / fs.expanduser(linux_source)
  assert(fs.exists(linux_source), 'linux_source: there is no ' + linux_source)
  vendor_catalog = custom_target(
    'vendor-catalog',
    output: ['pmukit-vendor.cat', 'pmukit-vendor.LICENSE'],
    depfile: 'pmukit-vendor.d',
    command: [find_program('scripts/vendor-catalog'), linux_source, '@OUTPUT@', '@DEPFILE@', catalog_generator],
    install: true,
    install_dir: catalog_dir,
  )
endif
install_emptydir(catalog_dir / 'added')

alias_target('product', programs, shared_libraries, vendor_catalog)

# ---- The rest ----

install_data('completion/pmu.bash', rename: 'pmu', install_dir: get_option('datadir') / 'bash-completion/completions')

scdoc = find_program('scdoc', native: true, required: get_option('man'))
if scdoc.found()
  subdir('man')
endif

if not meson.is_subproject()
  subdir('examples')

  subdir('tests/workloads')

  subdir('bench')

  subdir('fuzz')

  cmocka = dependency('cmocka', required: get_option('tests'))
  if cmocka.found()
    subdir('tests')
  endif
endif

summary({'Libraries': libraries.keys(), 'Vendor catalog from': linux_source == '' ? 'none' : linux_source}, list_sep: ', ')
