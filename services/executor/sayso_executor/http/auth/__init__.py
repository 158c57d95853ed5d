"""An API's credentials: added to requests, and removed from replies."""
