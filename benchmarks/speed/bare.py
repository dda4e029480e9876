"""A FastAPI upload route that does nothing: the floor under any answer over HTTP."""

from fastapi import FastAPI, UploadFile

app = FastAPI()


@app.post("/")
async def upload(file: UploadFile):
    return {"bytes": len(await file.read())}
