"""One module for each susceptibility method, behind the interface in `base`. `registry` lists them."""
