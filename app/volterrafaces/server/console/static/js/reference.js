// Starts Swagger UI. Its default validator badge would send the page's address to another host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", validatorUrl: null, deepLinking: true });
