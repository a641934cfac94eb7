# Installs the program, and what it prints about itself.

if(SKBUILD)
  # pip puts a wheel's scripts in PREFIX/bin, and its data in PREFIX.
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(share ${SKBUILD_DATA_DIR}/share)
else()
  set(bin bin)
  set(share share)
endif()
install(TARGETS waybill DESTINATION ${bin})

# install_output(<path under share> <arguments of waybill>)
function(install_output path arguments)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH folder)
  set(output ${PROJECT_BINARY_DIR}/printed/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:waybill>]] ${arguments} OUTPUT_FILE [[${output}]]
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${output} DESTINATION ${share}/${folder})
endfunction()

install_output(man/man1/waybill.1 man)
install_output(bash-completion/completions/waybill "completion bash")
install_output(zsh/site-functions/_waybill "completion zsh")
install_output(fish/vendor_completions.d/waybill.fish "completion fish")
install_output(waybill/manifest.schema.json schema)
install(FILES LICENSE DESTINATION ${share}/doc/waybill)
