// A stand-in for the header of NVIDIA's samples: options such as -size=64.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <fstream>
#include <string>

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

// warpstepOption is the text after the option's "=", or null if it was not given.
inline const char *warpstepOption(int argc, const char **argv, const char *name) {
  size_t length = strlen(name);
  for (int i = argc - 1; i > 0; i--) {
    const char *word = argv[i] + strspn(argv[i], "-");
    if (strncasecmp(word, name, length) != 0) continue;
    if (word[length] == '=') return word + length + 1;
    if (word[length] == 0) return "";
  }
  return nullptr;
}

inline bool checkCmdLineFlag(int argc, const char **argv, const char *name) { return warpstepOption(argc, argv, name); }

inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name) {
  const char *text = warpstepOption(argc, argv, name);
  return text ? atoi(text) : 0;
}

inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name) {
  const char *text = warpstepOption(argc, argv, name);
  return text ? atof(text) : 0;
}

inline bool getCmdLineArgumentString(int argc, const char **argv, const char *name, char **value) {
  *value = const_cast<char *>(warpstepOption(argc, argv, name));
  return *value;
}
