// Programs for test_signals.py: `PROGRAM NAME`.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "acl/acl.h"

int to_child[2], to_parent[2];

template <class T>
void put(int* pipe, const T& value) {
  if (write(pipe[1], &value, sizeof value) != sizeof value) _exit(3);
}

template <class T>
T take(int* pipe) {
  T value;
  if (read(pipe[0], &value, sizeof value) != sizeof value) _exit(3);
  return value;
}

template <class Parent, class Child>
void both(Parent parent, Child child) {
  if (pipe(to_child) || pipe(to_parent)) _exit(3);
  bool is_child = fork() == 0;
  aclrtSetDevice(0);
  is_child ? child() : parent();
  wait(nullptr);
}

bool held() { return aclrtSynchronizeStreamWithTimeout(nullptr, 30) == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT; }

struct Key {
  char text[65];
};

void notify() {
  aclrtNotify notify;
  Key key;
  both(
      [&] {
        aclrtCreateNotify(&notify, 0);
        aclrtNotifyGetExportKey(notify, key.text, sizeof key, 0);
        put(to_child, key);
        int32_t pid = take<int32_t>(to_parent);
        aclrtNotifySetImportPid(notify, &pid, 1);
        put(to_child, true);
        take<bool>(to_parent);
        aclrtRecordNotify(notify, nullptr);
      },
      [&] {
        key = take<Key>(to_child);
        printf("refused %d\n", aclrtNotifyImportByKey(&notify, key.text, 0) != 0);
        put<int32_t>(to_parent, getpid());
        take<bool>(to_child);
        printf("imported %d\n", aclrtNotifyImportByKey(&notify, key.text, 0));
        aclrtWaitAndResetNotify(notify, nullptr, 0);
        printf("held %d\n", held());
        put(to_parent, true);
        printf("released %d\n", aclrtSynchronizeStream(nullptr));
      });
}

void event() {
  aclrtEvent event;
  both(
      [&] {
        aclrtNotify gate;
        aclrtStream opener;
        aclrtIpcEventHandle handle;
        aclrtCreateNotify(&gate, 0);
        aclrtCreateStream(&opener);
        aclrtCreateEventExWithFlag(&event, ACL_EVENT_IPC);
        aclrtIpcGetEventHandle(event, &handle);
        aclrtWaitAndResetNotify(gate, nullptr, 0);
        aclrtRecordEvent(event, nullptr);
        put(to_child, handle);
        take<bool>(to_parent);
        aclrtRecordNotify(gate, opener);
      },
      [&] {
        printf("imported %d\n", aclrtIpcOpenEventHandle(take<aclrtIpcEventHandle>(to_child), &event));
        aclrtStreamWaitEvent(nullptr, event);
        printf("held %d\n", held());
        put(to_parent, true);
        printf("released %d\n", aclrtSynchronizeStream(nullptr));
      });
}

void counting() {
  aclrtSetDevice(0);
  aclrtCntNotify counter, other;
  aclrtStream recorder;
  uint32_t ids[2];
  aclrtCreateStream(&recorder);
  aclrtCntNotifyCreate(&counter, 0), aclrtCntNotifyCreate(&other, 0);
  aclrtCntNotifyGetId(counter, &ids[0]), aclrtCntNotifyGetId(other, &ids[1]);
  printf("distinct %d\n", ids[0] != ids[1]);
  aclrtCntNotifyRecordInfo add{ACL_RT_CNT_NOTIFY_RECORD_ADD_MODE, 2};
  aclrtCntNotifyWaitInfo over_three{ACL_RT_CNT_NOTIFY_WAIT_BIGGER_MODE, 3, 0, 0, {}};
  for (int round = 0; round < 2; ++round) {
    aclrtCntNotifyWaitWithTimeout(counter, nullptr, &over_three);
    aclrtCntNotifyRecord(counter, recorder, &add);
    printf("held %d\n", held());
    aclrtCntNotifyRecord(counter, recorder, &add);
    aclrtCntNotifyReset(counter, nullptr);
    printf("released %d\n", aclrtSynchronizeStream(nullptr));
  }
  aclrtCntNotifyDestroy(counter);
  printf("destroyed %d\n", aclrtCntNotifyGetId(counter, ids) != 0);
}

int main(int, char** argv) {
  std::string name = argv[1];
  name == "notify" ? notify() : name == "event" ? event() : counting();
}
