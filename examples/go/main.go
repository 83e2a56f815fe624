// Remembers, searches, logs a tool call and reads a typed error.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "memgrpc/gen/memgrpc/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	address := os.Getenv("MEMGRPC_ADDRESS")
	if address == "" {
		address = "127.0.0.1:50051"
	}
	connection := must(grpc.Dial(address, grpc.WithInsecure()))
	defer connection.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("MEMGRPC_TOKEN"))

	memories, tools := pb.NewMemoryServiceClient(connection), pb.NewToolLogServiceClient(connection)
	ana := &pb.Scope{UserId: "ana", ModelId: "go"}

	for _, content := range []string{"Plays the oboe", "Lives in Porto"} {
		write := &pb.MemoryWrite{Memory: &pb.Memory{Content: content}, SkipDuplicate: true}
		must(memories.CreateMemory(ctx, &pb.CreateMemoryRequest{Scope: ana, Write: write}))
	}

	query := &pb.Query{Text: "woodwind music"}
	found := must(memories.SearchMemories(ctx, &pb.SearchMemoriesRequest{Scope: ana, Query: query}))
	fmt.Println("found:", found.Hits[0].Memory.Content)

	call := &pb.ToolCall{ToolName: "weather", ArgumentsJson: `{"city": "Porto"}`}
	logged := must(tools.LogToolCall(ctx, &pb.LogToolCallRequest{Scope: ana, ToolCall: call}))
	fmt.Println("logged:", logged.ToolCall.ToolName)

	_, err := memories.GetMemory(ctx, &pb.GetMemoryRequest{Scope: ana, MemoryId: "missing"})
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			fmt.Println("error:", info.Reason, info.Metadata["field"])
		}
	}
}
