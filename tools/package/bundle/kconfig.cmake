# Sets `result` to the compiler's definitions for the choices in Kconfig. The configuration file's
# path is relative to `application_folder`.
function(ingot_definitions_from_kconfig result application_folder)
    set(definitions INGOT_NO_OS)
    foreach(switch INGOT_NO_SIMD INGOT_NO_TEXT INGOT_NO_MESSAGES)
        if(CONFIG_${switch})
            list(APPEND definitions ${switch})
        endif()
    endforeach()
    if(CONFIG_INGOT_CONFIG_FILE)
        get_filename_component(file "${CONFIG_INGOT_CONFIG_FILE}" ABSOLUTE
                               BASE_DIR "${application_folder}")
        list(APPEND definitions "INGOT_CONFIG_FILE=\"${file}\"")
    endif()
    set(${result} "${definitions}" PARENT_SCOPE)
endfunction()
