"""Records a server's turns where there is no Node, as spans in the app's own OpenTelemetry pipeline."""
