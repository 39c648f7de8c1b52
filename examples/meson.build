examples = {}
foreach name : ['count_a_region', 'count_in_threads', 'encode_an_event', 'watch_a_process', 'watch_each_cpu']
  examples += {name: executable(name, name + '.c', dependencies: [pmukit_dep, dependency('threads')])}
endforeach
