// Entries in CANN's log, for host code such as a tiling function.
#pragma once

#include "acl/acl_base.h"

#define ASC_CPU_LOG_DEBUG(format, ...) ACL_APP_LOG(ACL_DEBUG, format, ##__VA_ARGS__)
#define ASC_CPU_LOG_INFO(format, ...) ACL_APP_LOG(ACL_INFO, format, ##__VA_ARGS__)
#define ASC_CPU_LOG_WARNING(format, ...) ACL_APP_LOG(ACL_WARNING, format, ##__VA_ARGS__)
#define ASC_CPU_LOG_ERROR(format, ...) ACL_APP_LOG(ACL_ERROR, format, ##__VA_ARGS__)
