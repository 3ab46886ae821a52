# Converts between JSON and CMake's strings and lists.

function(_cukiln_json_string out text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n" text "${text}")
  string(REPLACE "\t" "\\t" text "${text}")
  set(${out} "\"${text}\"" PARENT_SCOPE)
endfunction()

# Sets a key of the JSON object in the variable `object` to a string.
function(_cukiln_json_set object key text)
  _cukiln_json_string(value "${text}")
  string(JSON changed SET "${${object}}" "${key}" "${value}")
  set(${object} "${changed}" PARENT_SCOPE)
endfunction()

# The same, for the list in the variable `items`.
function(_cukiln_json_set_list object key items)
  set(array "")
  foreach(item IN LISTS ${items})
    _cukiln_json_string(value "${item}")
    string(APPEND array ",${value}")
  endforeach()
  string(REGEX REPLACE "^," "" array "${array}")
  string(JSON changed SET "${${object}}" "${key}" "[${array}]")
  set(${object} "${changed}" PARENT_SCOPE)
endfunction()

# Sets `out` to the items of the array that a key of the object `json` has.
function(_cukiln_json_get_list out json key)
  set(items "")
  string(JSON count LENGTH "${json}" ${key})
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON item GET "${json}" ${key} ${count})
    list(PREPEND items "${item}")
  endwhile()
  set(${out} "${items}" PARENT_SCOPE)
endfunction()

# Leaves the file's time alone if it holds this already.
function(_cukiln_json_write file json)
  set(before "")
  if(EXISTS "${file}")
    file(READ "${file}" before)
  endif()
  if(NOT before STREQUAL "${json}\n")
    file(WRITE "${file}" "${json}\n")
  endif()
endfunction()
