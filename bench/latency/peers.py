"""The peers, each set up as its docs advise. This runs in their environment, and times them there.

It reads a pickled command at a time from standard input, and writes back the pickled result.
"""

import os
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

os.environ |= {"ANONYMIZED_TELEMETRY": "False", "MEM0_TELEMETRY": "False", "OPENAI_API_KEY": "none"}
os.environ |= {"LANCE_LOG": "error", "LANCEDB_LOG": "error"}  # a warning for each search costs time


class Chroma:
    """Vectors only: its own server has no ranked keyword search."""

    def __init__(self, folder: Path, texts: list[str], vectors: Any, port: int) -> None:
        import chromadb

        program = Path(sys.executable).with_name("chroma")
        command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
        CHILDREN.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        for _ in range(600):
            try:
                client = chromadb.HttpClient("127.0.0.1", port)
                break
            except ValueError:
                time.sleep(0.1)
        self._collection = client.create_collection(
            "bench", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )
        for at in range(0, len(texts), 1000):
            ids = list(map(str, range(at, at + 1000)))
            self._collection.add(ids, vectors[at : at + 1000], documents=texts[at : at + 1000])

    def search(self, text: str, vector: Any) -> list[int]:
        return list(map(int, self._collection.query([vector], n_results=10)["ids"][0]))

    nearest = search

    def write(self, text: str, vector: Any) -> None:
        self._collection.add([str(time.time_ns())], [vector], documents=[text])


class LanceDb:
    """In process. Below some hundred thousand rows, its docs advise no vector index."""

    def __init__(self, folder: Path, texts: list[str], vectors: Any) -> None:
        import lancedb

        rows = [{"n": n, "text": text, "vector": vectors[n]} for n, text in enumerate(texts)]
        self._table = lancedb.connect(folder).create_table("bench", rows)
        self._table.create_fts_index("text")

    def search(self, text: str, vector: Any) -> list[int]:
        query = self._table.search(query_type="hybrid").vector(vector).text(_words(text))
        return [row["n"] for row in query.select(["n", "text"]).limit(10).to_list()]

    def nearest(self, text: str, vector: Any) -> list[int]:
        return [row["n"] for row in self._table.search(vector).limit(10).to_list()]

    def write(self, text: str, vector: Any) -> None:
        self._table.add([{"n": -1, "text": text, "vector": vector}])


class Mem0:
    """In process, on its default local Qdrant, with no LLM. Its embedder hands over our vector."""

    def __init__(self, folder: Path, texts: list[str], vectors: Any) -> None:
        os.environ["MEM0_DIR"] = str(folder)
        from mem0 import Memory

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": vectors.shape[1]}
        config = {"vector_store": {"provider": "qdrant", "config": store}}
        self._memory = Memory.from_config(config | {"history_db_path": str(folder / "history.db")})
        self._memory.embedding_model = self
        for n, text in enumerate(texts):
            self.write(text, vectors[n], n)

    def embed(self, *given: Any) -> list[float]:
        return self._vector.tolist()

    def search(self, text: str, vector: Any) -> list[int]:
        self._vector = vector
        found = self._memory.search(text, filters={"user_id": "ana"}, top_k=10, threshold=0)
        return [hit["metadata"]["n"] for hit in found["results"]]

    nearest = search

    def write(self, text: str, vector: Any, n: int = -1) -> None:
        self._vector = vector
        self._memory.add(text, user_id="ana", infer=False, metadata={"n": n})


class PgVector:
    """HNSW and a GIN index, fused by RRF in one prepared statement. Any word may match."""

    HYBRID = """
        WITH semantic AS (
            SELECT n, rank() OVER (ORDER BY distance) place FROM (
                SELECT n, embedding <=> %(vector)s distance FROM bench ORDER BY 2 LIMIT 20) nearest
        ), keyword AS (
            SELECT n, rank() OVER (ORDER BY ts_rank_cd(words, q) DESC) place
            FROM bench, websearch_to_tsquery('english', %(text)s) q
            WHERE words @@ q ORDER BY place LIMIT 20
        ), fused AS (
            SELECT n, sum(1.0 / (60 + place)) score
            FROM (TABLE semantic UNION ALL TABLE keyword) ranks GROUP BY n ORDER BY 2 DESC LIMIT 10
        ) SELECT n, content FROM fused JOIN bench USING (n) ORDER BY score DESC"""

    def __init__(self, folder: Path, texts: list[str], vectors: Any, url: str) -> None:
        import psycopg
        from pgvector.psycopg import register_vector

        self._database = database = psycopg.connect(url, autocommit=True)
        database.execute("CREATE EXTENSION vector")
        register_vector(database)
        database.execute("""CREATE TABLE bench (n bigint PRIMARY KEY, content text,
            embedding vector(384), words tsvector
            GENERATED ALWAYS AS (to_tsvector('english', content)) STORED)""")
        with database.cursor().copy("COPY bench FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "text", "vector"])
            for n, text in enumerate(texts):
                copy.write_row([n, text, vectors[n]])
        database.execute("CREATE INDEX ON bench USING hnsw (embedding vector_cosine_ops)")
        database.execute("CREATE INDEX ON bench USING gin (words)")
        database.execute("VACUUM ANALYZE bench")

    def search(self, text: str, vector: Any) -> list[int]:
        given = {"text": " or ".join(_words(text).split()), "vector": vector}
        return [n for n, _ in self._database.execute(self.HYBRID, given, prepare=True)]

    def nearest(self, text: str, vector: Any) -> list[int]:
        query = "SELECT n FROM bench ORDER BY embedding <=> %s LIMIT 10"
        return [n for (n,) in self._database.execute(query, [vector])]

    def write(self, text: str, vector: Any) -> None:
        self._database.execute(
            "INSERT INTO bench VALUES (%s, %s, %s)", [time.time_ns(), text, vector]
        )


class Tantivy:
    def __init__(self, folder: Path, texts: list[str], vectors: Any) -> None:
        import tantivy

        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", tokenizer_name="en_stem", index_option="freq")
        self._index = tantivy.Index(schema.build())
        writer = self._index.writer(
            num_threads=1
        )  # one segment, in order: a hit's doc is its number
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        assert self._searcher.num_segments == 1

    def search(self, text: str, vector: Any) -> list[int]:
        query = self._index.parse_query(text, ["text"])
        return [address.doc for _, address in self._searcher.search(query, 10, count=False).hits]


class Bm25s:
    def __init__(self, folder: Path, texts: list[str], vectors: Any) -> None:
        import bm25s
        import Stemmer

        options = {"stopwords": None, "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
        self._tokens = lambda texts: bm25s.tokenize(texts, return_ids=False, **options)
        self._index = bm25s.BM25()
        self._index.index(self._tokens(texts), show_progress=False)

    def search(self, text: str, vector: Any) -> list[int]:
        return self._index.retrieve(self._tokens([text]), k=10, show_progress=False)[0][0].tolist()


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


CHILDREN: list[subprocess.Popen[bytes]] = []

if __name__ == "__main__":
    replies, peer = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)  # whatever a peer prints
    try:
        while command := pickle.load(sys.stdin.buffer):
            name, calls, results = *command, []
            for given in calls:
                began = time.perf_counter()
                if name in globals():
                    peer, found = globals()[name](*given), None
                else:
                    found = getattr(peer, name)(*given)
                results.append((1000 * (time.perf_counter() - began), found))
            pickle.dump(results, replies)
            replies.flush()
    finally:
        for child in CHILDREN:
            child.kill()
