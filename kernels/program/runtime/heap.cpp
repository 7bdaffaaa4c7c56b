// The sizes of the program's own blocks on the heap, so that a copy that overruns
// one can be named. Only glibc lets a program stand before its allocator like this.
// C++'s new goes through malloc. The definitions are weak, to yield to a program's own.
#ifdef __GLIBC__
#include <map>

extern "C" void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), __libc_free(void *);

namespace {

using Blocks = std::map<uintptr_t, size_t, std::greater<uintptr_t>>;
Blocks *table;  // never destroyed: malloc is called before main, and after it

// The table's own blocks are not in the table.
thread_local volatile bool inTable;

pthread_mutex_t heapTurn = PTHREAD_MUTEX_INITIALIZER;
void lockHeap() { inTable = true, pthread_mutex_lock(&heapTurn); }
void unlockHeap() { pthread_mutex_unlock(&heapTurn), inTable = false; }
// Or a child of fork could be born with the lock taken.
const int forkable = pthread_atfork(lockHeap, unlockHeap, unlockHeap);

template <typename Use>
void withBlocks(Use use) {
  if (inTable) return;
  InStandIn inside;
  lockHeap();
  if (!table) table = new Blocks;
  use(*table);
  unlockHeap();
}

void *noteBlock(void *at, size_t bytes) {
  if (at) withBlocks([=](Blocks &blocks) { blocks[uintptr_t(at)] = bytes; });
  return at;
}

// To free a block counts as writing it: what it held is gone.
void forgetBlock(void *at) {
  size_t bytes = 0;
  if (at) withBlocks([&](Blocks &blocks) {
    auto block = blocks.find(uintptr_t(at));
    if (block != blocks.end()) bytes = block->second, blocks.erase(block);
  });
  if (!runningCallback) touch(at, bytes, true);
}

// heapRoom is the bytes from an address to the end of its block, or SIZE_MAX if it is in none.
size_t heapRoom(const void *at) {
  size_t room = SIZE_MAX;
  withBlocks([&](Blocks &blocks) {
    auto block = blocks.lower_bound(uintptr_t(at));
    if (block != blocks.end() && uintptr_t(at) - block->first <= block->second) room = block->first + block->second - uintptr_t(at);
  });
  return room;
}

}  // namespace

extern "C" {
__attribute__((weak)) void *malloc(size_t bytes) noexcept { return noteBlock(__libc_malloc(bytes), bytes); }
__attribute__((weak)) void *calloc(size_t count, size_t each) noexcept { return noteBlock(__libc_calloc(count, each), count * each); }
__attribute__((weak)) void *realloc(void *at, size_t bytes) noexcept { return forgetBlock(at), noteBlock(__libc_realloc(at, bytes), bytes); }
__attribute__((weak)) void free(void *at) noexcept { forgetBlock(at), __libc_free(at); }
}

#else
static size_t heapRoom(const void *) { return SIZE_MAX; }
#endif
