"""Looking ahead: alpha-beta, playouts, and search that a network guides."""
