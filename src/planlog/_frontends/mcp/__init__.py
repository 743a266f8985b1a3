"""One Workspace, served to an agent over the Model Context Protocol. Nothing here can reach an Operator."""
