"""Training one detector at several sites. `coordinator` needs no torch; `participant` is a site's half."""
