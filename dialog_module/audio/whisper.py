from faster_whisper import WhisperModel
class Whisper:
    def __init__(s,n,l): s.m=WhisperModel(n,cpu_threads=1)
    def transcribe(s,a,*c): return "".join(x.text for x in s.m.transcribe(a,language="en")[0]).strip()
