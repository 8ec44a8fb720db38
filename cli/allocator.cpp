// jemalloc reads this as it starts. By default it keeps freed memory for 10 s, and so several large replies'
// worth.
extern "C" {
const char* malloc_conf = "oversize_threshold:1048576,dirty_decay_ms:1000";
}
