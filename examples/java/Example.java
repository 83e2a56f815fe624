import static io.grpc.Metadata.ASCII_STRING_MARSHALLER;

import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import io.memgrpc.v1.*;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Remembers, searches, logs a tool call and reads a typed error. */
public class Example {
  public static void main(String[] arguments) {
    String address = System.getenv().getOrDefault("MEMGRPC_ADDRESS", "127.0.0.1:50051");
    ManagedChannel channel = ManagedChannelBuilder.forTarget(address).usePlaintext().build();
    Metadata headers = new Metadata();
    headers.put(key("authorization"), "Bearer " + System.getenv().getOrDefault("MEMGRPC_TOKEN", ""));
    try {
      run(ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)));
    } finally {
      channel.shutdownNow();
    }
  }

  static void run(Channel channel) {
    var memories = MemoryServiceGrpc.newBlockingStub(channel).withDeadlineAfter(1, TimeUnit.MINUTES);
    var tools = ToolLogServiceGrpc.newBlockingStub(channel).withDeadlineAfter(1, TimeUnit.MINUTES);
    var ana = Scope.newBuilder().setUserId("ana").setModelId("java").build();

    for (String content : List.of("Plays the oboe", "Lives in Porto")) {
      var memory = Memory.newBuilder().setContent(content);
      var write = MemoryWrite.newBuilder().setMemory(memory).setSkipDuplicate(true);
      memories.createMemory(CreateMemoryRequest.newBuilder().setScope(ana).setWrite(write).build());
    }

    var query = Query.newBuilder().setText("woodwind music");
    var found =
        memories.searchMemories(
            SearchMemoriesRequest.newBuilder().setScope(ana).setQuery(query).build());
    System.out.println("found: " + found.getHits(0).getMemory().getContent());

    var call = ToolCall.newBuilder().setToolName("weather").setArgumentsJson("{\"city\": \"Porto\"}");
    var logged =
        tools.logToolCall(LogToolCallRequest.newBuilder().setScope(ana).setToolCall(call).build());
    System.out.println("logged: " + logged.getToolCall().getToolName());

    try {
      memories.getMemory(GetMemoryRequest.newBuilder().setScope(ana).setMemoryId("missing").build());
    } catch (StatusRuntimeException error) {
      Metadata trailers = error.getTrailers();
      System.out.printf(
          "error: %s %s%n", trailers.get(key("memgrpc-reason")), trailers.get(key("memgrpc-field")));
    }
  }

  static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, ASCII_STRING_MARSHALLER);
  }
}
