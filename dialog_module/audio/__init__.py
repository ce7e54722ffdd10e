"""From sound to text: files and microphones, voice detection and Whisper. It needs the extra `whisper`."""
