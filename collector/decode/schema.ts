import protobuf from "protobufjs";

export type Signal = "traces" | "logs";

/**
 * The fields of OTLP that we keep, by their numbers. Declared as proto2, which is the same on the wire, so that one
 * string cut inside a character does not cost a whole batch.
 */
const SCHEMA = `
syntax = "proto2";

message AnyValue {
  optional string stringValue = 1;
  optional bool boolValue = 2;
  optional int64 intValue = 3;
  optional double doubleValue = 4;
  optional ArrayValue arrayValue = 5;
  optional KeyValueList kvlistValue = 6;
  optional bytes bytesValue = 7;
}
message ArrayValue { repeated AnyValue values = 1; }
message KeyValueList { repeated KeyValue values = 1; }
message KeyValue { optional string key = 1; optional AnyValue value = 2; }
message Resource { repeated KeyValue attributes = 1; }
message Scope { optional string name = 1; optional string version = 2; }

message TracesRequest { repeated ResourceSpans resourceSpans = 1; }
message ResourceSpans {
  optional Resource resource = 1;
  repeated ScopeSpans scopeSpans = 2;
  repeated ScopeSpans instrumentationLibrarySpans = 1000;
}
message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; }
message Span {
  optional bytes traceId = 1;
  optional bytes spanId = 2;
  optional bytes parentSpanId = 4;
  optional string name = 5;
  optional int32 kind = 6;
  optional fixed64 startTimeUnixNano = 7;
  optional fixed64 endTimeUnixNano = 8;
  repeated KeyValue attributes = 9;
  optional uint32 droppedAttributesCount = 10;
  repeated Event events = 11;
  optional uint32 droppedEventsCount = 12;
  repeated Link links = 13;
  optional uint32 droppedLinksCount = 14;
  optional SpanStatus status = 15;
}
message Event { optional fixed64 timeUnixNano = 1; optional string name = 2; repeated KeyValue attributes = 3; }
message Link { optional bytes traceId = 1; optional bytes spanId = 2; repeated KeyValue attributes = 4; }
message SpanStatus { optional string message = 2; optional int32 code = 3; }

message LogsRequest { repeated ResourceLogs resourceLogs = 1; }
message ResourceLogs {
  optional Resource resource = 1;
  repeated ScopeLogs scopeLogs = 2;
  repeated ScopeLogs instrumentationLibraryLogs = 1000;
}
message ScopeLogs { optional Scope scope = 1; repeated LogRecord logRecords = 2; }
message LogRecord {
  optional fixed64 timeUnixNano = 1;
  optional AnyValue body = 5;
  repeated KeyValue attributes = 6;
  optional uint32 droppedAttributesCount = 7;
  optional bytes traceId = 9;
  optional bytes spanId = 10;
  optional fixed64 observedTimeUnixNano = 11;
  optional string eventName = 12;
}

message ExportResponse { optional PartialSuccess partialSuccess = 1; }
message PartialSuccess { optional int64 rejected = 1; optional string errorMessage = 2; }
message Status { optional int32 code = 1; optional string message = 2; }

// What the requests of all signals have in common.
message AnyRequest { repeated AnyResource resources = 1; }
message AnyResource { repeated AnyScope scopes = 2; repeated AnyScope libraries = 1000; }
message AnyScope { repeated AnyItem items = 2; }
message AnyItem { optional bytes first = 1; optional bytes second = 2; optional fixed64 spanStart = 7; }
`;

const { root } = protobuf.parse(SCHEMA, { keepCase: true });

export const REQUEST_TYPES = { traces: root.lookupType("TracesRequest"), logs: root.lookupType("LogsRequest") };
export const AnyRequest = root.lookupType("AnyRequest");
export const ExportResponse = root.lookupType("ExportResponse");
export const Status = root.lookupType("Status");
