"""The web server under the dashboard: who may ask for what, the routes, the job queue and the start."""
