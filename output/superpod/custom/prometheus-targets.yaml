- targets: ["dgx001:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx002:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx003:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx004:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx005:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx006:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx007:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx008:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx009:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx010:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx011:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx012:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx013:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx014:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx015:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx016:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx017:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx018:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx019:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx020:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx021:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx022:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx023:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx024:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx025:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx026:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx027:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx028:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx029:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx030:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx031:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx032:9400"]
  labels: {"cluster": "superpod", "leaf": "su1-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx033:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx034:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx035:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx036:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx037:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx038:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx039:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx040:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx041:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx042:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx043:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx044:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx045:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx046:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx047:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx048:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx049:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx050:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx051:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx052:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx053:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx054:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx055:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx056:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx057:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx058:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx059:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx060:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx061:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx062:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx063:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx064:9400"]
  labels: {"cluster": "superpod", "leaf": "su2-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx065:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx066:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx067:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx068:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx069:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx070:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx071:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx072:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx073:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx074:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx075:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx076:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx077:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx078:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx079:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx080:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx081:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx082:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx083:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx084:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx085:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx086:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx087:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx088:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx089:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx090:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx091:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx092:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx093:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx094:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx095:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx096:9400"]
  labels: {"cluster": "superpod", "leaf": "su3-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx097:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx098:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx099:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx100:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx101:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx102:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx103:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx104:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx105:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx106:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx107:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx108:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx109:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx110:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx111:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx112:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx113:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx114:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx115:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx116:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx117:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx118:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx119:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx120:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx121:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx122:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx123:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx124:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx125:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx126:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx127:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx128:9400"]
  labels: {"cluster": "superpod", "leaf": "su4-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx129:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx130:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx131:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx132:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx133:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx134:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx135:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx136:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx137:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx138:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx139:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx140:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx141:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx142:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx143:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx144:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx145:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx146:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx147:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx148:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx149:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx150:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx151:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx152:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx153:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx154:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx155:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx156:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx157:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx158:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx159:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx160:9400"]
  labels: {"cluster": "superpod", "leaf": "su5-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx161:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx162:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx163:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx164:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx165:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx166:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx167:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx168:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx169:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx170:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx171:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx172:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx173:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx174:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx175:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx176:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx177:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx178:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx179:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx180:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx181:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx182:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx183:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx184:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx185:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx186:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx187:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx188:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx189:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx190:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx191:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx192:9400"]
  labels: {"cluster": "superpod", "leaf": "su6-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx193:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx194:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx195:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx196:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx197:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx198:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx199:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx200:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx201:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx202:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx203:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx204:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx205:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx206:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx207:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx208:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx209:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx210:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx211:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx212:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx213:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx214:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx215:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx216:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx217:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx218:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx219:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx220:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx221:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx222:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx223:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx224:9400"]
  labels: {"cluster": "superpod", "leaf": "su7-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx225:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx226:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx227:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx228:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx229:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx230:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx231:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx232:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx233:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx234:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx235:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx236:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx237:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx238:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx239:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx240:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx241:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx242:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx243:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx244:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx245:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx246:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx247:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx248:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx249:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx250:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx251:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx252:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx253:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx254:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx255:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
- targets: ["dgx256:9400"]
  labels: {"cluster": "superpod", "leaf": "su8-leaf1", "nvlink_domain": "", "root": "core01"}
