view:
  plans: 评测方案
  report: 报告
  skip: 跳到正文
  trail: 当前位置
  tabs: 这次运行的页面
  problem: 无法显示
  not_found: 这个地址没有内容。这次运行可能已被移动或删除。

refused:
  token: 请打开 `harness view` 打印的完整地址。它每次启动都会换一个令牌。
  host: 本服务不使用这个主机名。请打开 `harness view` 打印的地址。
  origin: 不接受来自其他网站的请求。
  path: 不接受这个路径。
  size: 请求超过了 1 MB 的上限。
