cukiln_add_table(from_sources SOURCES 2d+.cu TIERS 80 SMS 80)
cukiln_add_table(from_area TIERS 80 SMS 80 OPTIONS -- -DAFTER_DASHES AREA own SOURCE 2d+.cu)
cukiln_add_table(from_project PROJECT cukiln.json)

foreach(table IN ITEMS from_sources from_area from_project)
  target_link_libraries(${table} PRIVATE outer imported)
endforeach()
