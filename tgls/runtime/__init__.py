"""What any process of ours needs: safe writes, hashes of code, progress bars and memory."""
