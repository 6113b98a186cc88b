"""The facade that every view uses: frozen snapshots out, commands in."""
