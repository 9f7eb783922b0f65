# Lets Zapiski read a journal on this machine. Add JOURNAL_FOLDER, the absolute path of its folder, to .env:
#   docker compose --env-file .env -f docker/compose.yml -f docker/compose.journal.yml up -d
services:
  zapiski:
    volumes:
      # A folder, because an editor that replaces a file would leave the container with the old one.
      - type: bind
        source: ${JOURNAL_FOLDER:?add JOURNAL_FOLDER, an absolute path, to .env}
        target: ${JOURNAL_FOLDER} # the same path, so that ZAPISKI_JOURNAL needs no change
        read_only: true
        bind: { create_host_path: false }
