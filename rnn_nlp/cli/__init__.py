"""What the commands in `apps` share: verbs, input, output and error handling."""
