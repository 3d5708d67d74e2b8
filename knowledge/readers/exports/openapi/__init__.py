"""OpenAPI 3 and Swagger 2, as their rendered page shows them."""
