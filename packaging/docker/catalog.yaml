# An entry for Docker's MCP gateway. Replace the two host paths before you register it.
name: context-bridge
title: Context Bridge
type: server
image: context-bridge:latest
description: Search a repository's docs, and share context and contracts between repositories.
volumes:
  - /path/to/repository:/workspace
  - /path/to/home/.context-bridge:/ecosystem
disableNetwork: true
