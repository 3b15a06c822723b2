/** What the private tracer needs of OpenTelemetry. The build makes one file of its 140, for the sake of start-up. */
import api = require("@opentelemetry/api");
import resources = require("@opentelemetry/resources");
import sdk = require("@opentelemetry/sdk-trace-node");

export = { api, resources, sdk };
