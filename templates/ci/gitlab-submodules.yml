- |
  # The job has a token but no SSH key, so submodules on this server are fetched over HTTPS.
  rewrite="url.${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}.insteadOf"
  git -c "$rewrite=git@$CI_SERVER_SHELL_SSH_HOST:" -c "$rewrite=ssh://git@$CI_SERVER_SHELL_SSH_HOST/" \
    -c "$rewrite=ssh://git@$CI_SERVER_SHELL_SSH_HOST:$CI_SERVER_SHELL_SSH_PORT/" -c "$rewrite=$CI_SERVER_URL/" \
    submodule update --init --recursive
